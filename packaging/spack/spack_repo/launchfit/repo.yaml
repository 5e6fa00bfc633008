repo:
  namespace: launchfit
  api: v2.0
