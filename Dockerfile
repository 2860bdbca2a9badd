# Untested: this image has not been built.
# docker build -t sidereal .
# docker run -e SIDEREAL_OPERATOR_SECRET -v "$PWD/sidereal.yaml:/data/sidereal.yaml:ro" -v sidereal:/data sidereal
FROM node:24-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/bin bin
COPY --from=build /app/dist dist
RUN ln -s /app/bin/sidereal.js /usr/local/bin/sidereal && install -d -o node -g node /data
USER node
WORKDIR /data
VOLUME /data
# To be reached from outside, the config needs server.host 0.0.0.0, and so a token.
EXPOSE 7800
ENTRYPOINT ["sidereal"]
CMD ["run"]
