"""What makes the network fast. Nothing here changes what it computes."""
