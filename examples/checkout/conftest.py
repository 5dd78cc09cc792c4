pytest_plugins = ["duework.testing"]
