# SPDX-License-Identifier: GPL-2.0-only
apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  volumes:
    - name: extmem
      emptyDir: {}
  initContainers:
    - name: extmem
      image: localhost/extmem
      command: [cp, -RP, /opt/extmem/., /extmem]
      volumeMounts:
        - { name: extmem, mountPath: /extmem }
  containers:
    - name: app
      image: localhost/app
      env:
        - { name: LD_PRELOAD, value: /extmem/lib/libextmem-preload.so }
      volumeMounts:
        - { name: extmem, mountPath: /extmem, readOnly: true }
      resources:
        limits: { memory: 256Mi }
