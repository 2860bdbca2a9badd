import { discordSink, slackSink, telegramSink } from "./chat.js";
import { emailSink } from "./email.js";
import { fileSink, stdoutSink } from "./lines.js";
import type { SinkFactory } from "./sink.js";
import type { SinkConfig, SinkOf } from "./sink-schema.js";
import { webhookSink } from "./webhook.js";

export const sinkTypes: { readonly [Type in SinkConfig["type"]]: SinkFactory<SinkOf<Type>> } = {
  webhook: webhookSink,
  slack: slackSink,
  discord: discordSink,
  telegram: telegramSink,
  email: emailSink,
  file: fileSink,
  stdout: stdoutSink,
};
