"""What a camera looks at: its crop, sky and ROIs, and whether a frame shows them."""
