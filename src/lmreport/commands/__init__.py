"""What the commands do. Each module is loaded only when its command runs, and returns the exit status."""
