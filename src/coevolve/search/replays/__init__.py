"""Searches played on recorded results, at no cost."""
