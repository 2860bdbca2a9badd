import { useState } from "preact/hooks";
import { post } from "../../api/request.js";
import type { Monitor } from "../../api/types.js";
import { formatCount } from "../../format/amount.js";
import { sentence } from "../../format/text.js";
import { Check } from "../../ui/choices.js";
import { Confirm, ConfirmDelete } from "../../ui/confirm.js";
import { WHY_READ_ONLY } from "../../ui/editable.js";
import { Field, Select } from "../../ui/field.js";

const LENGTHS = {
  "15m": "15 minutes",
  "1h": "1 hour",
  "8h": "8 hours",
  "1d": "1 day",
  "7d": "7 days",
  open: "Until I unmute it",
};

interface PanelProps {
  monitor: Monitor;
  onDone: () => void;
  onCancel: () => void;
}

const hasCondition = ({ absentFor, rate, read }: Monitor) => Boolean(absentFor ?? rate ?? read);

function Pause({ monitor, ...ends }: PanelProps) {
  const [reason, setReason] = useState("");
  const work = () => post(`monitors/${monitor.id}/pause`, { reason: reason.trim() || undefined });
  return (
    <Confirm {...ends} label={`Pause ${monitor.id}`} work={work}>
      <p>
        {hasCondition(monitor)
          ? "Its condition is not checked while it is paused, and an open alarm ends. It starts afresh when you resume it."
          : "It matches nothing while it is paused. When you resume it, it can read the ledgers that it passed, as long as the RPC or the archive has them."}{" "}
        Alerts that are already queued are still sent.
      </p>
      <Field label="Why (optional)" value={reason} onChange={setReason} />
    </Confirm>
  );
}

function Resume({ monitor, ...ends }: PanelProps) {
  const [catchUp, setCatchUp] = useState(true);
  const from = monitor.status.paused?.fromLedger;
  return (
    <Confirm {...ends} label={`Resume ${monitor.id}`} work={() => post(`monitors/${monitor.id}/resume`, { catchUp })}>
      <p>It goes on from the next ledger.</p>
      {!hasCondition(monitor) && (
        <Check
          label={`Send what it missed${from ? ` since ledger ${formatCount(from)}` : ""}`}
          detail={`${monitor.status.muted ? "It waits for the mute to end. " : ""}Otherwise those ledgers stay unread, and a notice names them.`}
          checked={catchUp}
          onChange={setCatchUp}
        />
      )}
    </Confirm>
  );
}

function Mute({ monitor, ...ends }: PanelProps) {
  const [length, setLength] = useState("1h");
  const [reason, setReason] = useState("");
  const order = { for: length === "open" ? undefined : length, reason: reason.trim() || undefined };
  return (
    <Confirm {...ends} label={`Mute ${monitor.id}`} work={() => post(`monitors/${monitor.id}/mute`, order)}>
      <p>
        {hasCondition(monitor)
          ? "Its alarms still show here while it is muted, and no sink gets them. One that still holds is sent when the mute ends."
          : "Its matches still reach the live feed while it is muted, and no sink gets them, then or later."}{" "}
        Alerts that are already queued are still sent.
      </p>
      <div class="fields">
        <Select label="For" options={Object.keys(LENGTHS)} names={LENGTHS} value={length} onChange={setLength} />
        <Field label="Why (optional)" value={reason} onChange={setReason} />
      </div>
    </Confirm>
  );
}

function Unmute({ monitor: { id }, ...ends }: PanelProps) {
  return (
    <Confirm {...ends} label={`Unmute ${id}`} work={() => post(`monitors/${id}/unmute`)}>
      <p>Its sinks get its alerts again from the next ledger. What matched meanwhile stays in the live feed only.</p>
    </Confirm>
  );
}

function Delete({ monitor: { id, status }, ...ends }: PanelProps) {
  const otherwise = "Otherwise queued alerts are still sent, and dead letters can still be replayed.";
  return <ConfirmDelete {...ends} kind="monitors" id={id} queue={status} otherwise={otherwise} />;
}

const PANELS = { pause: Pause, resume: Resume, mute: Mute, unmute: Unmute, delete: Delete };

export function MonitorActions({ monitor, onChange }: { monitor: Monitor; onChange: () => void }) {
  const { id, readOnly, status } = monitor;
  const [open, setOpen] = useState<keyof typeof PANELS>();
  const Panel = open && PANELS[open];
  const close = () => setOpen(undefined);
  const done = () => {
    close();
    onChange();
  };
  const opener = (name: keyof typeof PANELS) => (
    <button type="button" class="small" aria-expanded={open === name} onClick={() => setOpen(name)}>
      {sentence(name)}
    </button>
  );
  return (
    <>
      <div class="row">
        {!readOnly && (
          <a class="button small" href={`#/monitors/edit?id=${id}`}>
            Edit
          </a>
        )}
        {opener(status.paused ? "resume" : "pause")}
        {opener(status.muted ? "unmute" : "mute")}
        {readOnly ? <small class="muted aside">{WHY_READ_ONLY}</small> : opener("delete")}
      </div>
      {Panel && <Panel monitor={monitor} onDone={done} onCancel={close} />}
    </>
  );
}
