from twinbench.datasets.sampling.hashes import row_hashes as row_hashes
