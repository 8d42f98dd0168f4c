FROM gcr.io/oss-fuzz-base/base-builder
RUN apt-get update && apt-get install --yes --no-install-recommends \
    libcmocka-dev libjansson-dev libmpfr-dev libpopt-dev libxml2-dev ninja-build pkg-config
COPY . $SRC/exactq
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/exactq
