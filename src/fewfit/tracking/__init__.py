"""MLflow. This file imports nothing, since logged models load `pyfunc` without fewfit's libraries."""
