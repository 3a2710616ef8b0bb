"""Run a trained pipeline over files of posts: `scm detect`."""
