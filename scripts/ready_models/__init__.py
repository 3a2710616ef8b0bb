"""What the scripts that train the ready models share."""
