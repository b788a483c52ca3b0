# SPDX-License-Identifier: GPL-2.0-only
FROM python:3.14-slim

# ADD unpacks the tarball, which makes /opt/extmem.
ADD extmem-*-linux-x86_64-glibc.tar.gz /opt/
ENV LD_PRELOAD=/opt/extmem/lib/libextmem-preload.so
ENV PATH=/opt/extmem/bin:$PATH

COPY app.py /app/
USER 65534
CMD ["python3", "/app/app.py"]
