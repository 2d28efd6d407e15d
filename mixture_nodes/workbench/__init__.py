"""Offline work on recordings: replay, scoring, checking and drawing. None of it needs ROS."""
