"""Results for people and for other programs: text, HTML, pictures and files."""
