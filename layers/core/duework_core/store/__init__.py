"""Every item, query and conditional write."""
