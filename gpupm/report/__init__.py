"""What a run writes for people and their programs: tables, pictures and pages."""
