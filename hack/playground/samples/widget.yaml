apiVersion: example.com/v1
kind: Widget
metadata:
  name: basket
spec:
  size: 3
  timeout: 30s
