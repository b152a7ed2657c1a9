apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
spec:
  replicas: 2 # enough for an ordinary day
  selector:
    matchLabels:
      app: checkout
  template:
    metadata:
      labels:
        app: checkout
    spec:
      containers:
        - name: app
          image: registry.example/checkout:1.4.2
          env:
            - name: PAYMENT_TIMEOUT
              value: 5s
