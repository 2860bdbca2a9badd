import { stdoutSink } from "../format/lines.js";
import { discordSink } from "./discord.js";
import { emailSink } from "./email.js";
import { fileSink } from "./file.js";
import type { SinkFactory } from "./sink.js";
import type { SinkConfig, SinkOf } from "./sink-schema.js";
import { slackSink } from "./slack.js";
import { telegramSink } from "./telegram.js";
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
