"""report.html: one offline page on which to see and hear the units."""
