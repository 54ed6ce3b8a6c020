"""The leaderboard as one page, which needs no network and no server."""

GENERATOR = '<meta name="generator" content="twinbench">'
