import { vat } from "./rates";

export const gross = (cents) => Math.round(cents * (1 + vat));
