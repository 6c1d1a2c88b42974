"""What the tests share: JVMs to dump, the command, and readers that judge its output."""
