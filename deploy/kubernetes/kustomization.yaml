# docs/deploying.md has the commands, and makes the Secret that these refer to.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - warmer.yaml
  - redis.yaml # Leave this out if you have a Redis.
images:
  - name: warmer
    newName: registry.example.com/warmer
    newTag: 0.1.0
