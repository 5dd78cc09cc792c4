"""PynamoDB items, and one conditional write per transition."""
