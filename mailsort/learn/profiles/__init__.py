"""Learn profiles: short, readable classifiers that a user can choose in place of the model.

They follow Pazzani, "Representation of Electronic Mail Filtering Profiles" (2000).
"""
