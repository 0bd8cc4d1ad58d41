"""The estimator `collapsed`: importance sampling with a model's normal effects integrated out."""
