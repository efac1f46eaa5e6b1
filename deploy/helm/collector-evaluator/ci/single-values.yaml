# One Deployment, with the defaults.
