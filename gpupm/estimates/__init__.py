"""Models' output as rows, scores and a saved monitor."""
