"""Getting a built site to its readers, as steps of the workflow."""
