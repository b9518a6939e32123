export { deliverJson, MAX_RETRY_AFTER_MS } from './deliver.js';
export { parseDeliveryUrl } from './url.js';
