import type { Status } from "../../api/types.js";
import { formatCount } from "../../format/amount.js";
import { Card } from "../../ui/layout.js";
import { Report } from "../../ui/report.js";
import { Time } from "../../ui/time.js";

/** An alarm is a monitor doing its job, so it is no concern, and is shown beside them. */
export function Alarms({ status, limit }: { status: Status; limit: number }) {
  const alarms = status.monitors.flatMap(({ id, status: { alarms: own } }) => own.map((alarm) => ({ id, ...alarm })));
  if (alarms.length === 0) return null;
  return (
    <Card title="Alarms" note={`${formatCount(alarms.length)} open`} actions={<a href="#/monitors">Monitors →</a>}>
      <ol class="entries">
        {alarms.slice(0, limit).map(({ id, key, since, message }) => (
          <li key={`${id} ${key}`}>
            <div class="spread">
              <span class="strong warn toned">{id}</span>
              <Time ms={Date.parse(since)} />
            </div>
            <p class="muted">
              <Report text={message} limit={200} />
            </p>
          </li>
        ))}
      </ol>
    </Card>
  );
}
