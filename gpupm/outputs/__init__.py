"""Tables, pictures and pages. They draw what they are given."""
