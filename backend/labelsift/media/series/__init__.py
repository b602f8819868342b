"""Time series: channels of numbers, one value for each step."""
