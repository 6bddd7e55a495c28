"""The methods `exact` and `fast` under a user's rows and costs."""
