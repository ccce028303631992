"""What Sakura does when people address it on a pull request or an issue."""
