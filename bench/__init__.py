"""twinbench: a benchmark suite and leaderboard for learned similarity.

The public names are listed in `__init__.pyi`. Each loads on first use, so that commands start at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
