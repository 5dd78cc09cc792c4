"""Copying a backup into an empty stack, or a `--data` folder into a new one. The API's route then ends the restore."""
