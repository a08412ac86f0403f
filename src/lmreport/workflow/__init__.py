"""From specs to published reports: what is out of date, who builds it, and how it reaches its folder safely."""
