import type { Notice, Page } from "../../api/types.js";
import { useQuery } from "../../api/use-query.js";
import { sentence } from "../../format/text.js";
import { Card } from "../../ui/layout.js";
import { Report } from "../../ui/report.js";
import { Empty, Loaded } from "../../ui/states.js";
import { Time } from "../../ui/time.js";

export function Notices({ limit }: { limit: number }) {
  const notices = useQuery<Page<Notice>>(`notices?limit=${limit}`);
  return (
    <Card title="Notices">
      <Loaded query={notices}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon="letters" title="Nothing to report">
              Missed windows, gaps and open breakers are noted here.
            </Empty>
          ) : (
            <ol class="entries">
              {items.map(({ seq, type, timestamp, data }) => (
                <li key={seq}>
                  <div class="spread">
                    <span class="strong">
                      {sentence(type)}
                      {"condition" in data && `: ${String(data.monitor)}`}
                    </span>
                    <Time ms={Date.parse(timestamp)} />
                  </div>
                  <p class="muted">
                    <Report text={data.message} limit={400} />
                  </p>
                </li>
              ))}
            </ol>
          )
        }
      </Loaded>
    </Card>
  );
}
