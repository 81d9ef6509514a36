"""What a camera looks at, and each frame's features in it."""
