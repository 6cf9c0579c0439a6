"""What all languages write in much the same way. Each language says how it is spoken."""
