"""Audio files, mel spectrograms and their inverses."""
