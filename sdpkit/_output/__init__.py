"""What is written for people: text and CSV, the folder of results, and its pages."""
