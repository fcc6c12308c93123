"""The results folder and its pages. They word and draw what a study found, and fit nothing."""
