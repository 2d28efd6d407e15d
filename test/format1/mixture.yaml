format: 1
kind: mixture
notes: ['Fitted 2 components, chosen by BIC, to 120 rows of weight.']
features: [weight]
weights: [0.5843339685155632, 0.4156660314844369]
means:
- [412.9972984571147]
- [506.40811050789216]
covariances:
- - [774.2627326849733]
- - [807.5304296295963]
complete: true
