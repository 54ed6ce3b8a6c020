"""Text encoders that methods of both tasks share."""
