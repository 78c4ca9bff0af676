"""The long-running process: supervises sources, renders files, answers signals and systemd."""
