"""The dataset, and the stages that projects and files share."""
