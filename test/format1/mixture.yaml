format: 1
kind: mixture
notes: ['Fitted 2 components, chosen by BIC, to 120 rows of weight.']
features: [weight]
weights: [0.5843339685155624, 0.4156660314844378]
means:
- [412.99729845711465]
- [506.4081105078921]
covariances:
- - [774.2627326849694]
- - [807.530429629597]
complete: true
